judge: llama70B
dataset: aspects.csv
target: food,service
order: poor,fair,good,excellent
n_labels: 150
seed: 1
