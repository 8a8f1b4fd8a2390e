# Also withhold flagged text. A customer's own words are always forwarded, so a complaint is never blocked.
name: enforce
grounding:
  action: inject
enforcement:
  withhold: [system, assistant]
  unassessed: deliver
