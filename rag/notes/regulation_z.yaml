name: Regulation Z (Truth in Lending Act)
as_of: 2026-03-09
notes:
  - topic: Liability for a lost or stolen credit card
    citation: 12 CFR 1026.12(b)(1)
    text: >-
      A cardholder's liability for unauthorized use of a credit card is at most $50. It is less if less was
      charged before the issuer was told, and charges made after that notice cost the cardholder nothing. Use
      is unauthorized when the user has no actual, implied or apparent authority and the cardholder gets no
      benefit.

  - topic: Disputing a credit card billing error
    citation: 12 CFR 1026.13(b), (d)(1), (d)(2)
    text: >-
      A cardholder has 60 days after the first statement showing a billing error was sent to get a written
      dispute to the issuer's stated address. While the dispute is open, the cardholder need not pay the
      disputed amount, and the issuer may not try to collect it or report it as delinquent.

  - topic: How long a card issuer has to resolve a billing dispute
    citation: 12 CFR 1026.13(c)
    text: >-
      A credit card issuer must resolve a billing error dispute within two complete billing cycles, and never
      later than 90 days after receiving the written notice. It must acknowledge the notice in writing within
      30 days, unless it has already resolved the dispute by then.

  - topic: Time between a credit card statement and its due date
    citation: 12 CFR 1026.5(b)(2)(ii)
    text: >-
      A credit card statement must be mailed or delivered at least 21 days before the payment due date, and
      the issuer needs reasonable procedures to ensure this. A minimum payment that arrives within 21 days
      after the statement was sent may not be treated as late for any purpose.

  - topic: Notice before a credit card's rate or terms change
    citation: 12 CFR 1026.9(c)(2)(i)
    text: >-
      A credit card issuer must give 45 days of written notice before a significant change in account terms,
      such as a higher interest rate, takes effect. The notice goes to every consumer who may be affected.
      There are exceptions, including certain changes that the consumer has agreed to. Home-equity plans
      follow a different rule.

  - topic: Credit card rate increases and penalty rates
    citation: 12 CFR 1026.55(b)(3), (b)(4)
    text: >-
      A card issuer generally may not raise the interest rate in an account's first year, and a later increase
      generally applies only to new transactions. It may put a penalty rate on the existing balance once a
      minimum payment is more than 60 days late. It must restore the earlier rate on that balance if the next
      six consecutive minimum payments are on time.

  - topic: Credit cards for young applicants
    citation: 12 CFR 1026.51(b)(1)
    text: >-
      An applicant under 21 can open a credit card account only with a written application and one of two
      things. The first is financial information showing an independent ability to make the minimum payments.
      The second is the signed agreement of a cosigner, guarantor or joint applicant who is at least 21 and
      able to pay.

  - topic: How credit card payments are applied to balances
    citation: 12 CFR 1026.53(a), (b)(1)
    text: >-
      Any part of a credit card payment above the required minimum must go first to the balance with the
      highest interest rate, and then to the other balances in descending order of rate. A special rule
      applies to deferred-interest balances in the last two billing cycles before the promotion ends.

  - topic: Credit card over-the-limit fees
    citation: 12 CFR 1026.56(b)(1), (j)(1)
    text: >-
      A card issuer may charge a fee for going over the credit limit only if the consumer has opted in. It may
      then charge at most one such fee per billing cycle, and for no more than three billing cycles for the
      same transaction, unless the consumer goes over the limit again.

  - topic: Cap on credit card fees in the first year
    citation: 12 CFR 1026.52(a)
    text: >-
      The fees that a consumer must pay in a credit card's first year may not total more than 25 percent of
      the credit limit at opening. Late payment fees, over-the-limit fees and returned-payment fees do not
      count toward this cap. Neither do optional fees that the consumer is not required to pay.

  - topic: Refund of an overpaid credit card balance
    citation: 12 CFR 1026.11(a)
    text: >-
      A creditor must refund a credit balance of more than $1 within seven business days of receiving the
      consumer's written request. Without a request, it must credit the account, and make a good faith effort
      to refund whatever has remained there for more than six months.

  - topic: Right to cancel a refinance or home equity loan
    citation: 12 CFR 1026.23(a), (d)(2), (f)
    text: >-
      A borrower can rescind a loan secured by their principal dwelling until midnight of the third business
      day after closing, the rescission notice or the material disclosures, whichever comes last. If the
      notice or disclosures never arrive, the right lasts up to three years. The lender then returns any money
      within 20 calendar days. Loans to buy the home, and same-lender refinancings without new money, are
      exempt.

  - topic: When the mortgage Loan Estimate is due
    citation: 12 CFR 1026.19(e)(1)
    text: >-
      A mortgage lender must deliver or mail the Loan Estimate within three business days after receiving the
      application. It must also do so no later than the seventh business day before the loan closes, except
      for timeshares. The Loan Estimate gives good faith estimates of the loan's terms and costs.

  - topic: When the mortgage Closing Disclosure is due
    citation: 12 CFR 1026.19(f)(1)(ii), (f)(2)(ii)
    text: >-
      A borrower must receive the Closing Disclosure at least three business days before the mortgage closes.
      A corrected disclosure starts a new waiting period of three business days only if the annual percentage
      rate becomes inaccurate, the loan product changes, or a prepayment penalty is added.

  - topic: Mortgage payoff statements
    citation: 12 CFR 1026.36(c)(3)
    text: >-
      A lender or servicer must send an accurate payoff statement for a home loan within seven business days
      of a written request. It may take a reasonable time longer if the loan is in bankruptcy or foreclosure,
      is a reverse or shared appreciation mortgage, or is affected by a natural disaster.

  - topic: Mortgage prepayment penalties
    citation: 12 CFR 1026.43(g)(1), (g)(2)
    text: >-
      A mortgage prepayment penalty may not apply after the loan's first three years. It is capped at 2
      percent of the amount prepaid in the first two years and 1 percent in the third. It is allowed only on a
      qualified mortgage whose rate cannot rise and that is not higher-priced.

  - topic: What the annual percentage rate (APR) is
    citation: 12 CFR 1026.22(a)(1), (a)(2)
    text: >-
      APR stands for annual percentage rate: the cost of credit expressed as a yearly rate. It relates the
      amount and timing of what the borrower receives to the amount and timing of the payments. On a
      closed-end loan, a disclosed APR is generally accurate if it is within 1/8 of 1 percentage point of the
      true rate.
