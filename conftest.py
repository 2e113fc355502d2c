from trainers.runtime import pin_threads

pin_threads(1)
