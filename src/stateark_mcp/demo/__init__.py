"""`stateark demo`. Only the person, the model and the hosts are played; every answer is the real product's."""
