name: Regulation E (Electronic Fund Transfer Act)
as_of: 2026-03-09
notes:
  - topic: Liability for a lost or stolen debit card
    citation: 12 CFR 1005.6(b)(1), (b)(2)
    text: >-
      A consumer's liability for unauthorized debit card transfers is at most $50 if they tell the bank within
      two business days of learning that the card was lost or stolen. If they report later, liability can rise
      to $500. Missing the separate deadline for reporting transfers shown on a statement can cost more.

  - topic: Reporting an unauthorized transfer on a bank statement
    citation: 12 CFR 1005.6(b)(3)
    text: >-
      A consumer has 60 days from the sending of a bank statement to report an unauthorized electronic
      transfer that it shows. After that, the consumer can be liable, with no dollar cap, for later transfers
      made before the bank is told, if the bank shows that a timely report would have prevented them.

  - topic: Disputing an electronic transfer or ATM error
    citation: 12 CFR 1005.11(b)
    text: >-
      A consumer has 60 days after the bank sends the statement that first shows an electronic transfer error
      to report it, orally or in writing. The report must identify the consumer and the account and say what
      seems wrong. The bank may require written confirmation within 10 business days of an oral report.

  - topic: How long a bank has to investigate a debit card or transfer dispute
    citation: 12 CFR 1005.11(c)(1), (c)(2)
    text: >-
      A bank has 10 business days to investigate a reported electronic transfer error. It may take up to 45
      days if it gives provisional credit for the disputed amount within those 10 business days. It must
      correct an error within one business day of finding it, and report results within three business days of
      finishing.

  - topic: Longer error investigations for new accounts, point-of-sale and foreign transfers
    citation: 12 CFR 1005.11(c)(3)
    text: >-
      A bank may take 90 days instead of 45 to finish investigating an error in a point-of-sale debit card
      purchase, a transfer initiated abroad, or a transfer within 30 days after the account's first deposit.
      For such a new account, it also has 20 business days instead of 10 to decide or give provisional credit.

  - topic: Stopping an automatic payment from a bank account
    citation: 12 CFR 1005.10(c)
    text: >-
      A consumer can stop a preauthorized recurring payment by telling the bank at least three business days
      before it is scheduled, orally or in writing. The bank may require written confirmation within 14 days
      of an oral stop-payment order. If that confirmation does not arrive, the oral order lapses after the 14
      days.

  - topic: Overdraft fees on ATM and debit card transactions
    citation: 12 CFR 1005.17(b)(1)
    text: >-
      A bank may not charge an overdraft fee on an ATM withdrawal or a one-time debit card purchase unless the
      consumer has opted in. It must first give a separate notice describing its overdraft service, obtain
      affirmative consent, and confirm that consent with a statement of the right to revoke it.

  - topic: Notice of higher fees for electronic transfers
    citation: 12 CFR 1005.8(a)
    text: >-
      A bank must give written notice at least 21 days before it raises electronic transfer fees, increases
      the consumer's liability, offers fewer kinds of transfer, or tightens limits on their frequency or
      amount. No advance notice is needed when an immediate change is necessary to keep an account or system
      secure.

  - topic: Gift card expiration and inactivity fees
    citation: 12 CFR 1005.20(d), (e)
    text: >-
      Money on a gift card must stay valid for at least five years from when the card was issued or last
      loaded. An inactivity or service fee is allowed only after one year without activity, only if the card
      states it clearly, and no more often than once in a calendar month.

  - topic: Cancelling an international money transfer
    citation: 12 CFR 1005.34(a), (b)
    text: >-
      A sender generally has 30 minutes after paying to cancel a remittance transfer to another country,
      provided that the money has not been picked up or deposited. The provider must refund the full amount,
      including fees, within three business days of the request and at no extra cost.

  - topic: Errors in an international money transfer
    citation: 12 CFR 1005.33(b)(1), (c)(1)
    text: >-
      A sender has 180 days after the disclosed date of availability to report an error in a remittance
      transfer, orally or in writing. The provider must investigate promptly and decide within 90 days of the
      report. It must give the sender its results, with any remedies, within three business days of finishing.
