first: HDy
second: CC
rope: 0.02
rho: 0.1
