dataset: scores.csv
target: score
n_bags: 20
seed: 1
