dataset: aspects.csv
target: food,service,value
order: poor,fair,good,excellent
spacing: [1, 2, 10]
n_train: 300
seed: 1
