dataset: shops.csv
target: rating
order: poor,fair,good,excellent
by: shop,month
n_labelled: 1500
seed: 1
