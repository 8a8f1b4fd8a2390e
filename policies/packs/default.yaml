# Flag bias and ground weak answers. Nothing is withheld.
name: default
bias:
  false_alarm_rate: 0.005
  mention_false_alarm_rate: 0.05
  confidence: 0.95
grounding:
  action: inject
