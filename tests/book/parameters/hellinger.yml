dataset: moods.csv
target: mood
n_rows: 400
n_bags: 10
seed: 1
