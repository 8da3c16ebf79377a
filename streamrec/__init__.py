"""Live action recognition from skeletons."""
