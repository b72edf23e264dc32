"""From a row and a label to codes: features, scales, classes, context, and the rows that await a label."""
