dataset: moods.csv
target: mood
seed: 1
