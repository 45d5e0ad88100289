"""What all figures are made with: looks, labels, legends, panels, and the folder that holds them."""
