dataset: moods.csv
target: mood
n_rows: 400
n_trees: 5
n_bags: 20
seed: 1
