name: Regulation V (Fair Credit Reporting Act)
as_of: 2026-03-09
notes:
  - topic: Disputing credit report information with the lender
    citation: 12 CFR 1022.43(a), (e)
    text: >-
      A consumer can dispute an account on a credit report directly with the company that furnished it,
      including its balance, its payment history, or a claim of identity theft. The furnisher must generally
      investigate and report back within the time that a credit bureau would have. If the information was
      wrong, it must promptly send a correction to each bureau that received it.

  - topic: Risk-based pricing notices
    citation: 12 CFR 1022.72(a)
    text: >-
      A lender must generally give a risk-based pricing notice when a credit report leads it to offer a
      consumer materially worse terms than the best that a substantial share of its customers get. The rule
      covers credit for personal, family or household purposes, even if the report was only part of the
      reason.

  - topic: Opting out of marketing by a company's affiliates
    citation: 12 CFR 1022.22(b)
    text: >-
      A consumer's choice to opt out of affiliate marketing must last at least five years, counted from when
      it is received and put into effect. A company may set a longer period, or one that never expires. The
      consumer can revoke the choice in writing or, by agreement, electronically.
