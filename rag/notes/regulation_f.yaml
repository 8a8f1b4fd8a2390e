name: Regulation F (Fair Debt Collection Practices Act)
as_of: 2026-03-09
notes:
  - topic: When and where a debt collector may call
    citation: 12 CFR 1006.6(b)(1), (b)(3)
    text: >-
      A debt collector generally may not contact a consumer before 8:00 a.m. or after 9:00 p.m., in the
      consumer's local time, or at any time or place that it knows is inconvenient. It may not contact the
      consumer at work if it has reason to know that the employer forbids this.

  - topic: How often a debt collector may call
    citation: 12 CFR 1006.14(b)(2)
    text: >-
      A debt collector is presumed to break the law if it calls a person more than seven times in seven
      consecutive days about one debt. The same holds if it calls within seven consecutive days after a
      telephone conversation with that person about the debt. Some calls are excluded from the count.

  - topic: Telling a debt collector to stop contact
    citation: 12 CFR 1006.6(c)
    text: >-
      A debt collector must stop contacting a consumer about a debt once the consumer says in writing that
      they refuse to pay or want the contact to end. It may still tell the consumer that it is ending its
      efforts, or that it or the creditor may use a specific remedy.

  - topic: Debt validation notices and the time to dispute a debt
    citation: 12 CFR 1006.34(a)(1), (b)(5)
    text: >-
      A debt collector must give validation information about a debt in its first communication, or send a
      validation notice within five days of it. The validation period, in which the consumer can dispute the
      debt, ends 30 days after the consumer receives or is assumed to receive that information.

  - topic: Old debts past the statute of limitations
    citation: 12 CFR 1006.26(a), (b)
    text: >-
      A debt collector may not sue or threaten to sue a consumer over a time-barred debt, which is one whose
      statute of limitations has run out. The length of that period is set by other applicable law. The ban
      does not cover proofs of claim filed in a bankruptcy.
