dataset: scores.csv
target: score
n_rows: 600
n_bags: 10
seed: 1
