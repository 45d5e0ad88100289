"""The figures of a study, and of a comparison of archives."""
