# For all DTN networks. The code has the defaults; a project's file of this name changes them.
defaults: [olsr, _self_]
