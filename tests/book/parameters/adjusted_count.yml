dataset: ratings.csv
target: rating
order: poor,fair,good,excellent
n_rows: 800
n_bags: 10
seed: 1
