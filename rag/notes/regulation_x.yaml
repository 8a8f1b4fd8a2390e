name: Regulation X (Real Estate Settlement Procedures Act)
as_of: 2026-03-09
notes:
  - topic: Limit on a mortgage escrow cushion
    citation: 12 CFR 1024.17(c)(1)(ii)
    text: >-
      A mortgage escrow cushion may be no more than one-sixth of the estimated yearly payments from the
      account. Besides that, the servicer may collect one-twelfth of the expected
      yearly payments each month. It may ask for more when an escrow analysis shows a shortage or deficiency.

  - topic: Refund of a mortgage escrow surplus
    citation: 12 CFR 1024.17(f)(2)
    text: >-
      A servicer must refund an escrow surplus of $50 or more within 30 days of the escrow analysis that found
      it. A smaller surplus may be refunded or credited against next year's escrow payments. This applies when
      the borrower is current, meaning that payments arrive within 30 days of their due date.

  - topic: Escrow refund after a mortgage is paid off
    citation: 12 CFR 1024.34(b)
    text: >-
      A servicer must return the remaining escrow balance within 20 days after a mortgage is paid in full, not
      counting Saturdays, Sundays and legal public holidays. If the borrower agrees, the servicer may in some
      cases credit the money to the escrow account of a new mortgage instead.

  - topic: When a mortgage moves to a new servicer
    citation: 12 CFR 1024.33(b)(3), (c)(1)
    text: >-
      The old servicer must generally notify the borrower at least 15 days before mortgage servicing is
      transferred, and the new servicer no more than 15 days after. For 60 days from the transfer, a payment
      that reaches the old servicer on time may not be treated as late.

  - topic: Reporting an error to a mortgage servicer
    citation: 12 CFR 1024.35(d), (e)(3)
    text: >-
      A mortgage servicer must acknowledge a notice of error in writing within five days and generally resolve
      it within 30 days. It may add 15 days by giving written reasons in time. Payoff balance errors must be
      resolved within seven days, and neither they nor foreclosure errors get an extension. Weekends and legal
      public holidays do not count.

  - topic: Force-placed homeowners insurance
    citation: 12 CFR 1024.37(c)(1), (d)(1), (g)
    text: >-
      A mortgage servicer must send a written notice at least 45 days before charging for force-placed
      insurance, and a reminder at least 15 days before. Within 15 days of receiving proof that the borrower
      has the required coverage, it must cancel its policy and refund the charges for any overlap.

  - topic: When foreclosure can start
    citation: 12 CFR 1024.41(f)(1)
    text: >-
      A servicer may not make the first foreclosure notice or filing until the mortgage is more than 120 days
      delinquent. This holds for both judicial and non-judicial foreclosure. The exceptions are a violation of
      a due-on-sale clause, and joining a foreclosure that another lienholder has begun.

  - topic: Applying for a loan modification or other loss mitigation
    citation: 12 CFR 1024.41(c)(1), (h)(1), (h)(2)
    text: >-
      A servicer has 30 days to evaluate a complete loss mitigation application and answer in writing, if it
      arrives more than 37 days before a foreclosure sale. If it arrived 90 days or more before the sale, the
      borrower may appeal the denial of a loan modification, and has 14 days to do so.
