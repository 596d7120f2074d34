dataset: ratings.csv
target: rating
order: poor,fair,good,excellent
profile: quick
seed: 1
