name: Regulation DD (Truth in Savings Act)
as_of: 2026-03-09
notes:
  - topic: What the annual percentage yield (APY) is
    citation: 12 CFR 1030.2(c), (o)
    text: >-
      APY stands for annual percentage yield: the total interest that a deposit account pays over a 365-day
      period, as a percentage. It depends on both the interest rate and how often interest is compounded. The
      interest rate alone is the yearly rate without compounding, so the APY can be higher.

  - topic: Notice before a deposit account's terms get worse
    citation: 12 CFR 1030.5(a)
    text: >-
      A bank must give at least 30 calendar days of notice before a change to a checking or savings account
      that may lower the annual percentage yield or otherwise harm the consumer, such as a new fee. The notice
      states the effective date. Rate changes on variable-rate accounts need no notice.

  - topic: Notice before a certificate of deposit (CD) renews
    citation: 12 CFR 1030.5(b)
    text: >-
      A bank must send notice at least 30 calendar days before maturity for a CD that runs longer than one
      month and renews automatically. It may instead send the notice at least 20 calendar days before the
      grace period ends, if that grace period lasts at least five calendar days.

  - topic: Advertising a bank account as free
    citation: 12 CFR 1030.8(a)
    text: >-
      A bank may not advertise a deposit account as free or no cost if any maintenance or activity fee can be
      charged on it. Its advertisements may not be misleading or inaccurate, or misstate the deposit contract,
      and they may not use the word profit for interest paid on an account.
