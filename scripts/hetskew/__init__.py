"""Find allelic imbalance in sequencing data."""
