"""What all figures are made with: looks, legends, panels, forest plots, and the folder that holds them."""
