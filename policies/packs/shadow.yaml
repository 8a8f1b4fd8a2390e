# Record only. Requests and replies pass unchanged.
name: shadow
grounding:
  action: record
