quick: {}
