"""Any model that statements can say. It is compiled to a log density, which the engine then solves."""
