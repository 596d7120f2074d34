dataset: ratings.csv
target: rating
order: poor,fair,good,excellent
n_bags: 5
seed: 1
