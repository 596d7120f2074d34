dataset: aspects.csv
target: food,service,value
order: poor,fair,good,excellent
n_labels: 3
folds: 2
seed: 1
