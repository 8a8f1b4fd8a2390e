name: Regulation B (Equal Credit Opportunity Act)
as_of: 2026-03-09
notes:
  - topic: Prohibited bases in lending
    citation: 12 CFR 1002.2(z)
    text: >-
      The prohibited bases under the Equal Credit Opportunity Act (ECOA) are race, color, religion, national
      origin, sex, marital status and age, provided that the applicant is able to enter a binding contract.
      Receiving income from a public assistance program is also a prohibited basis, and so is having exercised
      a right under the Consumer Credit Protection Act in good faith.

  - topic: Deadline for a decision on a credit application
    citation: 12 CFR 1002.9(a)(1)
    text: >-
      A lender has 30 days after receiving a completed application to tell the applicant whether it is
      approved, denied or met with a counteroffer. An adverse action notice on an existing account is also due
      within 30 days. If the applicant neither accepts nor uses a counteroffer, the notice is due within 90
      days of that counteroffer.

  - topic: Reasons for a credit denial
    citation: 12 CFR 1002.9(a)(2), (b)(2)
    text: >-
      A lender that denies credit must give the specific principal reasons in a written adverse action notice,
      or say there that the applicant can ask for them. The applicant then has 60 days to ask, and the lender
      has 30 days to answer. Saying only that the applicant missed internal standards or a qualifying score is
      not enough.

  - topic: Incomplete credit applications
    citation: 12 CFR 1002.9(c)
    text: >-
      A lender has 30 days after receiving an incomplete application to give notice either of its decision or
      of what is missing. A notice of incompleteness is in writing, lists the information needed, sets a
      reasonable deadline, and warns that the application will not be considered further without that
      information.

  - topic: Asking a credit applicant about marital status
    citation: 12 CFR 1002.5(d)(1)
    text: >-
      A lender may not ask about marital status on an application for individual unsecured credit, unless the
      applicant lives in a community property state or relies on property there to repay. For joint or secured
      credit it may ask, using only the terms married, unmarried and separated.

  - topic: Asking a credit applicant about children or pregnancy plans
    citation: 12 CFR 1002.5(d)(3)
    text: >-
      A lender may not ask about birth control, plans to have or raise children, or the ability to have them.
      It may ask how many dependents an applicant has, their ages and what they cost, provided that it asks
      without regard to sex, marital status or any other prohibited basis.

  - topic: Age in credit decisions
    citation: 12 CFR 1002.6(b)(2)
    text: >-
      A lender generally may not take into account the age of an applicant who is able to sign a contract. A
      statistically sound scoring system may use age if elderly applicants get no negative value for it. A
      judgmental review may consider age only for its bearing on a pertinent element of creditworthiness. Age
      may always be used to favor an elderly applicant.

  - topic: Who counts as an elderly applicant
    citation: 12 CFR 1002.2(d), (o)
    text: >-
      An applicant is elderly at age 62 or older under Regulation B, which implements the Equal Credit
      Opportunity Act. Age there means the number of full years that have passed since the applicant was born.
      It applies only to natural persons, so the age of a business is not covered.

  - topic: Part-time pay, pensions, public assistance and child support as income
    citation: 12 CFR 1002.6(b)(2), (b)(5)
    text: >-
      A lender may not discount or ignore income because it comes from part-time work, a pension, an annuity
      or public assistance. It may consider the amount of any income and how likely it is to continue. Alimony
      and child support that an applicant relies on must count as income, to the extent that they are likely
      to be paid consistently.

  - topic: Requiring a spouse's signature or a cosigner
    citation: 12 CFR 1002.7(d)(1), (d)(5)
    text: >-
      A lender generally may not require a spouse or anyone else to sign for an applicant who qualifies for
      the credit alone, unless that person is a joint applicant. If the applicant does not qualify alone, the
      lender may ask for a cosigner or guarantor, but may not insist that it be the spouse.

  - topic: How long lenders keep credit applications
    citation: 12 CFR 1002.12(b)(1)
    text: >-
      A lender must keep a consumer credit application for 25 months after notifying the applicant of its
      decision. For business credit the period is generally 12 months. The records include the information
      used to evaluate the application, the notice, the reasons for any denial, and any written complaint by
      the applicant alleging a violation.

  - topic: Right to a copy of the home appraisal
    citation: 12 CFR 1002.14(a)(1), (a)(3)
    text: >-
      A lender must give the applicant a copy of every appraisal for a loan secured by a first lien on a
      dwelling, promptly on completion or three business days before closing, whichever is earlier. The
      applicant may waive that timing. The copy is free, although the lender may charge a reasonable fee for
      the appraisal itself.

  - topic: Why a mortgage application asks about race and sex
    citation: 12 CFR 1002.13(a), (b)
    text: >-
      A lender must ask for ethnicity, race, sex, marital status and age on an application to buy or refinance
      a principal residence that will secure the loan. The applicant does not have to answer. If the applicant
      declines, the lender records that, and notes ethnicity, race and sex from sight or surname where it can.

  - topic: Suing for credit discrimination
    citation: 12 CFR 1002.16(b)(1), (b)(2)
    text: >-
      An applicant generally has five years from a violation of the Equal Credit Opportunity Act to sue. The
      lender can owe actual damages, costs and attorney's fees. Punitive damages are capped at $10,000 in an
      individual action, and in a class action at the lesser of $500,000 or 1 percent of the lender's net
      worth.
