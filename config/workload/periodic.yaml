# Every source reads once a period.
kind: periodic
