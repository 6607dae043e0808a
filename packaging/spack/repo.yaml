repo:
  namespace: weir
