dataset: moods.csv
target: mood
n_splits: 1
n_bags: 10
seed: 1
