dataset: aspects.csv
target: food,service,value
order: poor,fair,good,excellent
n_train: 300
n_films: 15
seed: 1
