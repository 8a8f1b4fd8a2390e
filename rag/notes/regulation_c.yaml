name: Regulation C (Home Mortgage Disclosure Act)
as_of: 2026-03-09
notes:
  - topic: HMDA filing deadline
    citation: 12 CFR 1003.5(a)(1)(i)
    text: >-
      A lender covered by the Home Mortgage Disclosure Act (HMDA) must submit its annual loan/application
      register electronically by March 1 of the year after the data were collected. An authorized
      representative certifies that the data are accurate and complete. The lender keeps a copy of the
      register for at least three years.

  - topic: Which banks report HMDA data
    citation: 12 CFR 1003.2(g)(1)
    text: >-
      A bank or credit union meets the HMDA loan-volume test if it originated at least 25 closed-end mortgage
      loans, or at least 200 open-end lines of credit, in each of the two preceding calendar years. It must
      also meet other tests, including an asset threshold and having an office in a metropolitan area.
