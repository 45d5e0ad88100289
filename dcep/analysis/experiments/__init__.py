"""The claims, figures and report of each study in `dcep.study.experiments`."""
