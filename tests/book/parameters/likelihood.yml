dataset: scores.csv
target: score
n_rows: 800
n_bags: 10
seed: 1
