"""What incubation reads and shows. The changes it makes are in `dream.actions`."""
