name: Regulation P (Gramm-Leach-Bliley Act privacy rules)
as_of: 2026-03-09
notes:
  - topic: Annual privacy notices
    citation: 12 CFR 1016.5(a)(1), (e)(1)
    text: >-
      A financial institution must give customers a privacy notice at least once in every 12 consecutive
      months of the relationship. It may skip the annual notice if it shares personal information with
      nonaffiliated third parties only under the exceptions that carry no opt-out right, and has not changed
      its sharing practices since its last notice.

  - topic: Opting out of a bank's sharing of personal information
    citation: 12 CFR 1016.10(a)(1), (a)(3)
    text: >-
      Unless an exception applies, a financial institution may share nonpublic personal information with a
      nonaffiliated third party only after giving the consumer a privacy notice, an opt-out notice and a
      reasonable chance to opt out, and only if the consumer does not. Allowing 30 days from mailing the
      notices counts as a reasonable chance.
