# Which jobs are too cheap to be worth a place in the queue.
