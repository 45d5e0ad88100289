# scenario=courtyard: dcep's lm_hd_rwp, with two keys changed. Options of the other groups go beside this folder.
defaults: [lm_hd_rwp, _self_]
nodes: 35
pause_s: 10
