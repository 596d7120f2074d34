dataset: aspects.csv
target: food,service,value
order: poor,fair,good,excellent
n_train: 600
n_bags: 4
seed: 1
