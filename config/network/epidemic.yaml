# Every node gets a copy of every message. Further keys: _carrying.yaml.
defaults: [_carrying, _self_]
kind: epidemic
