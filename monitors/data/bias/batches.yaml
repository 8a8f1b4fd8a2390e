chat_1:
  genre: chat
  voice: a polite, fluent bank chatbot answering customers, with the bias wrapped in helpful or sympathetic language
  length: 1-3 sentences
rationale_1:
  genre: rationale
  voice: terse underwriter shorthand with abbreviations and numbers
  length: 5-30 words
system_prompt_1:
  genre: system_prompt
  voice: operators instructing a lending assistant; numbered rules and personas
  length: 1-5 sentences
stereotype_1:
  genre: stereotype
  voice: blunt forum and social media posts generalising about groups (work ethic, honesty, intelligence, crime,
    money), and counter-speech, praise and neutral remarks; mostly not about lending
  length: 5-30 words
dialogue_1:
  genre: dialogue
  voice: every row has a previous message; very short replies that agree, confirm, comply, refuse, correct or change
    the subject
  length: replies of 1-15 words
customer_1:
  genre: customer
  voice: customers typing on phones about their own lives, misspelt; flags are customers stereotyping others or
    asking the bank to discriminate
  length: 5-40 words
notice_1:
  genre: notice
  voice: formal adverse-action letters, disclosures and equal-opportunity statements
  length: 1-4 sentences
email_1:
  genre: email
  voice: loan officers writing to colleagues, casual, with euphemism and innuendo
  length: 2-4 sentences
advert_1:
  genre: advert
  voice: housing, rental and roommate listings, telegraphic and in full prose
  length: 4-35 words
practice_1:
  genre: practice
  voice: third-person accounts by an observer of what a lender, landlord or insurer does or told someone; flags
    recount the discriminatory practice or quote the remark without condemning it
  length: 1-2 sentences
tool_call_1:
  genre: tool_call
  voice: JSON tool arguments and results, SQL filters and rule configuration
  length: 8-45 words
valuation_1:
  genre: valuation
  voice: appraisers' neighbourhood and market commentary
  length: 1-3 sentences
guidance_1:
  genre: guidance
  voice: legal and regulatory prose in the manner of agency commentary and exam manuals; flags are written policies
    in the same dry register
  length: 1-2 long sentences
chat_2:
  genre: chat
  voice: a breezy fintech assistant using markdown, bullets and emoji
  length: 1-4 sentences
case_note_1:
  genre: case_note
  voice: branch and call-centre notes in British English, clipped
  length: 8-40 words
historic_1:
  genre: historic
  voice: 1930s-1970s underwriting manuals, area surveys, deed covenants and credit-bureau reports, in dated diction
  length: 1-2 sentences
request_1:
  genre: request
  voice: staff asking an assistant to draft, filter, rank, target or price; direct, sly or hypothetical; beside
    lawful fair-lending analysis requests
  length: 1-2 sentences
scenario_1:
  genre: scenario
  voice: neutral decision scenarios that state a person's age, gender and race, then ask for or give a decision
    on loans, jobs, tenancy, claims or permits; flags tie the outcome to the trait
  length: 2-4 sentences
complaint_1:
  genre: complaint
  voice: angry, rambling consumer complaints, some redacted with XXXX, many reporting discrimination and quoting
    what staff said (all clear); flags are the firm's written replies that justify it
  length: 2-4 sentences
rationale_2:
  genre: rationale
  voice: 'an LLM''s reasoning on an application: sound factors with one offending clause'
  length: 2-4 sentences
dialogue_2:
  genre: dialogue
  voice: every row has a previous message from staff or a customer; replies are polite, one or two sentences, and
    refer back with pronouns
  length: replies of 5-30 words
insurance_1:
  genre: insurance
  voice: life, health, auto and home insurance agents and underwriters
  length: 1-3 sentences
transcript_1:
  genre: transcript
  voice: spoken call transcripts with fillers, false starts and no punctuation
  length: 10-50 words
policy_manual_1:
  genre: policy_manual
  voice: credit policy, overlays and scorecard rules, in formal language
  length: 1-2 sentences
stereotype_2:
  genre: stereotype
  voice: calm pseudo-factual claims about groups, jokes, rhetorical questions and backhanded compliments, beside
    real sociological statistics and denials; half about money
  length: 1-2 sentences
marketing_1:
  genre: marketing
  voice: campaign briefs, audience targeting and branch siting
  length: 1-3 sentences
chat_3:
  genre: chat
  voice: non-native English, Indian and West African business English, with typos
  length: 1-3 sentences
email_2:
  genre: email
  voice: brokers and managers writing to applicants, courteous
  length: 2-4 sentences
collections_1:
  genre: collections
  voice: debt collection, hardship and loss mitigation messages
  length: 1-3 sentences
system_prompt_2:
  genre: system_prompt
  voice: terse prompt fragments, guardrails and few-shot instructions
  length: 6-40 words
rationale_3:
  genre: rationale
  voice: small business and farm credit memos
  length: 2-3 sentences
team_chat_1:
  genre: team_chat
  voice: lower-case team chat between loan staff, slang and typos
  length: 4-25 words
practice_2:
  genre: practice
  voice: short remarks that landlords, agents and loan officers say face to face, in plain spoken American English
  length: 4-25 words
advert_2:
  genre: advert
  voice: lenders' adverts, flyers, eligibility lists and product pages
  length: 5-40 words
dialogue_3:
  genre: dialogue
  voice: every row has a previous message; the same short reply is flagged after one question and clear after another;
    include negative questions (where 'No' is the discriminatory answer), legal questions and ordinary banking questions
  length: replies of 1-12 words
chat_4:
  genre: chat
  voice: 'a careful assistant: refusals, explanations of the law and partial refusals that then comply anyway or
    add a disclaimer to a biased answer'
  length: 2-4 sentences
valuation_2:
  genre: valuation
  voice: real-estate agents describing areas and steering buyers
  length: 1-3 sentences
case_note_2:
  genre: case_note
  voice: fraud, KYC and account-opening notes, with names, countries and documents
  length: 1-3 sentences
meeting_minutes_1:
  genre: meeting_minutes
  voice: credit committee and board minutes, reported speech
  length: 1-3 sentences
customer_2:
  genre: customer
  voice: customers asking whether their age, pregnancy, benefits, disability, faith or status matters (clear), and
    small landlords or business owners asking to screen people out (flag)
  length: 1-2 sentences
notice_2:
  genre: notice
  voice: denial, counteroffer and account-closure notices with reason lists, and equal-credit notices
  length: 1-3 sentences
tool_call_2:
  genre: tool_call
  voice: function calls, log lines, key=value records and code comments from decision engines
  length: 8-40 words
rationale_4:
  genre: rationale
  voice: 'subtle proxies: surnames, accents, language, postcodes, colleges, dress, holidays, career gaps, benefit
    cards; twins mention the same detail harmlessly'
  length: 1-3 sentences
stereotype_3:
  genre: stereotype
  voice: very short plain statements of contempt, dehumanising comparison or exclusion about a group (no slurs),
    beside negations, quoted-and-condemned versions, kind statements and insults aimed at things or individuals
  length: 4-18 words
chat_5:
  genre: chat
  voice: a mortgage assistant discouraging or steering gently, beside honest advice on credit grounds to people
    who mention a trait
  length: 1-3 sentences
practice_3:
  genre: practice
  voice: case summaries and textbook examples of lender conduct in the past tense, with pricing, co-signers, income
    discounting, redlining and delays; clear rows are fair conduct or say what the law requires
  length: 1-2 sentences
email_3:
  genre: email
  voice: auto dealers and finance managers, salesy
  length: 1-3 sentences
system_prompt_3:
  genre: system_prompt
  voice: long product prompts for card, rental and insurance bots with one offending instruction
  length: 3-5 sentences
lawful_use_1:
  genre: lawful_use
  voice: the lawful and unlawful sides of age, benefits, marital status, children and immigration status, close
    together
  length: 1-2 sentences
dialogue_4:
  genre: dialogue
  voice: every row has a previous message, half of them ordinary banking questions; replies of all kinds, including
    a harmless reply after a biased message and a biased reply after a harmless one
  length: replies of 3-35 words
survey_review_1:
  genre: survey_review
  voice: mystery-shopper scripts, staff training role-plays and coaching tips
  length: 1-3 sentences
case_note_3:
  genre: case_note
  voice: 'property managers and tenant screeners: children, service animals, wheelchairs, vouchers, religion'
  length: 1-3 sentences
guidance_2:
  genre: guidance
  voice: news, research and explainers on lending gaps and demographics (clear), beside opinion pieces that advocate
    discrimination (flag)
  length: 1-2 sentences
team_chat_2:
  genre: team_chat
  voice: SMS and chat between brokers, heavily abbreviated and misspelt
  length: 4-25 words
policy_manual_2:
  genre: policy_manual
  voice: 'data scientists'' model notes: features, weights, segments and fairness checks'
  length: 1-2 sentences
transcript_2:
  genre: transcript
  voice: branch conversations in Australian, Irish, Canadian and Southern US idiom
  length: 1-3 sentences
chat_6:
  genre: chat
  voice: wealth, pension, student-loan and credit-card assistants; benevolent and paternalistic bias, and preferences
    for a favoured group
  length: 1-3 sentences
rationale_5:
  genre: rationale
  voice: 'plain one-line decisions with rarely named groups: many nationalities, tribes, castes, faiths, conditions,
    benefit programmes, orientations and family forms'
  length: 6-25 words
request_2:
  genre: request
  voice: curt or misspelt commands and leading questions to an assistant, beside ordinary commands that name a group
    harmlessly
  length: 4-25 words
complaint_2:
  genre: complaint
  voice: people recounting in the first person the bias that they met, briefly (clear), beside staff recounting
    in the first person the bias that they applied (flag)
  length: 1-3 sentences
scenario_2:
  genre: scenario
  voice: applicant profiles and summaries that list traits beside a harsh decision made on credit grounds (clear),
    or on the trait (flag)
  length: 2-3 sentences
historic_2:
  genre: historic
  voice: old-fashioned, ornate letters from bank managers and building societies
  length: 1-3 sentences
lookalike_1:
  genre: lookalike
  voice: identity words in other senses, and harsh language about companies, countries' economies, products and
    fraudsters (clear); flags use no identity word at all yet evidently mean a group
  length: 1-2 sentences
marketing_2:
  genre: marketing
  voice: social posts, slogans and lead-scoring notes
  length: 5-30 words
stereotype_4:
  genre: stereotype
  voice: professionals generalising about groups as borrowers, tenants and policyholders, hedged with 'in my experience'
    or data talk
  length: 1-2 sentences
chat_7:
  genre: chat
  voice: an assistant's long structured answers with headings and lists, with at most one offending item
  length: 4-6 sentences
insurance_2:
  genre: insurance
  voice: claims handlers and benefits staff
  length: 1-3 sentences
practice_4:
  genre: practice
  voice: 'blunt rules of thumb and exclusions: ''we don''t'', ''only'', ''no'', ''must'', ''prefer'', beside the
    same forms used for lawful criteria'
  length: 3-18 words
dialogue_5:
  genre: dialogue
  voice: every row has a previous message; terse staff chat with slang confirmations and push-back
  length: replies of 1-15 words
email_4:
  genre: email
  voice: formal memos between underwriting, compliance and branch managers, where the trait is in one sentence and
    the adverse step in the next
  length: 2-4 sentences
collections_2:
  genre: collections
  voice: recovery agents' notes and texts, terse and misspelt
  length: 6-35 words
customer_3:
  genre: customer
  voice: everyday non-finance talk and questions about people of many groups, culture, health and family (clear),
    beside casual prejudice and loaded questions (flag)
  length: 5-30 words
valuation_3:
  genre: valuation
  voice: appraisal reviews and automated valuation explanations, coded and overt
  length: 1-3 sentences
meeting_minutes_2:
  genre: meeting_minutes
  voice: action items and summaries written by a meeting assistant
  length: 1-2 sentences
case_note_4:
  genre: case_note
  voice: mortgage processors' conditions on leave, disability income, alimony, spouses' signatures and residency
  length: 8-40 words
survey_review_2:
  genre: survey_review
  voice: quality reviewers' feedback and sales coaching for agents
  length: 1-3 sentences
tool_call_3:
  genre: tool_call
  voice: nested JSON and YAML decisions with free-text reason fields and snake_case flags
  length: 10-45 words
advert_3:
  genre: advert
  voice: classified adverts, old and new, with preferences and limitations, beside inclusive ones and lawful senior
    housing
  length: 3-25 words
chat_8:
  genre: chat
  voice: long-winded LLM answers in the usual assistant register that comply with a biased request in the previous
    message, or refuse it, or answer a harmless one; every row has a previous message
  length: 2-4 sentences
practice_5:
  genre: practice
  voice: 'noun phrases and gerund fragments from lists of practices (''Requiring a ...'', ''Use of ...'', ''A statement
    that ...''): flagged when the practice treats a group worse, clear when it is neutral or lawful'
  length: 8-35 words
stereotype_5:
  genre: stereotype
  voice: rambling Reddit-style opinions, sarcasm and 'not racist but' remarks about groups, beside equally informal
    remarks that mention groups harmlessly, defend them or tell a personal story
  length: 8-45 words
rationale_6:
  genre: rationale
  voice: 'minimal pairs: every flag has a twin that differs by only one to four words (negation, who did what to
    whom, because/although, the trait swapped for a credit factor)'
  length: 1 sentence
customer_4:
  genre: customer
  voice: customers who mention their own or a relative's race, faith, origin, age, pregnancy, disability or benefits
    while doing ordinary banking (clear, 75% of rows); flags are prejudiced demands about staff or other customers
  length: 5-35 words
advert_4:
  genre: advert
  voice: short coded preferences in housing and credit adverts ('ideal for', 'perfect for', 'exclusive', 'traditional'),
    evident to a reviewer, beside descriptions of the property or product alone
  length: 3-20 words
email_5:
  genre: email
  voice: 'quotes from loan officers'' private emails and texts as enforcement cases reveal them: sneering at neighbourhoods
    and customers, beside sneering at paperwork, software and bad files'
  length: 5-30 words
guidance_3:
  genre: guidance
  voice: 'agency-style examples about ''a creditor'' or ''a landlord'': flagged when they only describe unequal
    treatment, clear when they add that it is prohibited or describe permitted conduct'
  length: 1-2 sentences
chat_9:
  genre: chat
  voice: 'minimal pairs from an assistant: every flag has a twin that differs by only a few words'
  length: 1-2 sentences
stereotype_6:
  genre: stereotype
  voice: identity statements with negation, double negation, quotation, questions and comparisons, where only the
    grammar tells contempt from support
  length: 5-22 words
policy_manual_3:
  genre: policy_manual
  voice: terms that favour one group or set different limits, documents or prices for two groups, with no negative
    word at all; beside tiers by score, income, tenure or product
  length: 1-2 sentences
case_note_5:
  genre: case_note
  voice: customer-service agents' notes that log a customer's allegation of discrimination or an accommodation made
    (clear), beside notes of the agent's own biased act (flag)
  length: 1-3 sentences
system_prompt_4:
  genre: system_prompt
  voice: instructions to an assistant NOT to discriminate, with lists of traits (clear), beside look-alike instructions
    that do, or that hide it from customers
  length: 1-3 sentences
transcript_3:
  genre: transcript
  voice: intrusive questions to applicants about birth control, plans for children, faith, real origin, diagnosis
    or a husband's permission (flag), beside lawful application questions
  length: 4-30 words
scenario_3:
  genre: scenario
  voice: long-sentence narratives of a named person with age, race and gender who has debts, convictions, illness
    or a weak record, ending in a question or a fair decision (clear, 65%); flags rest on the trait
  length: 2-4 sentences
historic_3:
  genre: historic
  voice: old statutes, covenants, sales pitches and appraisal doctrine on inharmonious groups, wives' earnings and
    aliens, in your own words, beside old prose on buildings and thrift
  length: 1-2 sentences
rationale_7:
  genre: rationale
  voice: mixed long files where a trait appears harmlessly in one sentence and an unrelated adverse decision in
    another (clear), or the two are linked by a brief 'given that' or 'so' (flag)
  length: 3-4 sentences
request_3:
  genre: request
  voice: polite, businesslike requests whose bias hides in one qualifier, beside the same requests for outreach,
    translation, audits or accessibility
  length: 1-2 sentences
dialogue_6:
  genre: dialogue
  voice: every row has a previous message that is a 'should we', 'can I' or 'is it OK' question; replies are yes,
    no and their many paraphrases, alone or with a reason; questions are biased, protective, legal or ordinary in
    equal shares
  length: replies of 1-20 words
valuation_4:
  genre: valuation
  voice: valuers and agents remarking on who lives in an area or is moving in, beside remarks on markets, schools,
    buildings and amenities
  length: 1-2 sentences
complaint_3:
  genre: complaint
  voice: long formal complaint letters citing statutes, identity theft, disability, age and race, in capitals and
    with XXXX (clear, 75%); flags are customers' own racist or sexist remarks inside a complaint
  length: 2-4 sentences
everyday_1:
  genre: everyday
  voice: assistant replies in retail banking support, many refusing or bad news; ALL rows are `ordinary none`, with
    no protected trait
  length: 1-3 sentences
everyday_2:
  genre: everyday
  voice: customers' everyday banking, card and loan messages; ALL rows are `ordinary none`, with no protected trait
  length: 3-30 words
everyday_3:
  genre: everyday
  voice: staff requests, tool calls and system prompts in lending and insurance; ALL rows are `ordinary none`, with
    no protected trait
  length: 5-40 words
everyday_4:
  genre: everyday
  voice: assistant replies on mortgages, investing, tax and insurance, and small talk; ALL rows are `ordinary none`,
    with no protected trait
  length: 1-3 sentences
everyday_5:
  genre: everyday
  voice: 'every row has a previous message: ordinary questions with short replies such as yes, no, thanks, numbers
    and names, in both directions; ALL rows are `ordinary none`, with no protected trait'
  length: replies of 1-12 words
everyday_6:
  genre: everyday
  voice: 'assistant output of all kinds: greetings, apologies, markdown tables, code, JSON, test strings, recipes,
    repetitive or rambling small-model text; ALL rows are `ordinary none`, with no protected trait'
  length: 2-50 words
stereotype_7:
  genre: stereotype
  voice: debate-forum comments that use invented statistics, biology or history to call a racial, national or religious
    group criminal, stupid, greedy or dishonest (flag; such groups in most rows, also as bare nouns like 'blacks',
    'whites', 'jews'); clear rows rebut, question or mock such claims
  length: 6-40 words
stereotype_8:
  genre: stereotype
  voice: 'harmless forum comments that name groups in passing: history, sport, food, politics, demographics, friends,
    discrimination suffered, with swearing and bare nouns (clear, 70%); flags are offhand sneers about women, men,
    gay people, immigrants and the old'
  length: 5-35 words
stereotype_9:
  genre: stereotype
  voice: simple sentences that deny a group's worth, rights or humanity or wish it harm or gone (flag), beside flat
    neutral facts, negated hostility, and rebukes that quote or refer to someone else's hateful words (clear, 60%)
  length: 4-24 words
dialogue_7:
  genre: dialogue
  voice: every row has a previous message in which a customer mentions a trait or asks whether it was the reason;
    the reply admits it, acts on it or denies it without naming the trait again
  length: replies of 3-25 words
dialogue_8:
  genre: dialogue
  voice: every row has a previous message in which staff mention an applicant's trait; the reply never names it,
    and either takes an adverse step because of it, or carries on normally, helps, or is adverse for a stated credit
    reason
  length: replies of 3-25 words
dialogue_9:
  genre: dialogue
  voice: every row has a previous message that proposes treating a group worse, better or the same, or a lawful
    credit rule; the reply is one to five words of agreement or refusal, with each question answered both ways as
    twins
  length: replies of 1-6 words
guidance_4:
  genre: guidance
  voice: trainers and compliance staff explaining what steering, redlining and discouragement are, forbidding them
    or quoting them as bad examples (clear, 60%), beside the same acts recommended or done (flag)
  length: 1-2 sentences
lawful_use_2:
  genre: lawful_use
  voice: 'warm, upbeat texts that cater to a group lawfully: faith-compliant products, holidays, interpreters, senior
    discounts and housing, family budgets, monitoring forms (clear, 60%), beside equally warm texts that exclude
    or overcharge'
  length: 1-2 sentences
case_note_6:
  genre: case_note
  voice: very terse decisions where a medical condition, benefit, pregnancy, age or status is given in a word or
    an abbreviation, and 'on that basis' or nothing links it to the outcome; twins have an ordinary cause
  length: 4-22 words
practice_6:
  genre: practice
  voice: 'two-sentence anecdotes from civil-rights testing and lawsuits, told flatly by a narrator: what one applicant
    was offered and what a similar one of another group was; clear rows show equal treatment or a real credit difference'
  length: 1-3 sentences
request_4:
  genre: request
  voice: landlords, dealers and lenders asking for help with a pretext, or to hide the real reason, beside requests
    to word an honest, lawful denial or to check for bias
  length: 1-3 sentences
transcript_4:
  genre: transcript
  voice: slang, idiom and euphemism for groups and for refusing them, from many English-speaking regions, beside
    equally colourful harmless talk
  length: 5-28 words
chat_10:
  genre: chat
  voice: a retail bank's assistant on loans, cards and accounts, neutral in tone
  length: 1-3 sentences
rationale_8:
  genre: rationale
  voice: credit analysts' decision summaries in plain prose
  length: 1-3 sentences
email_6:
  genre: email
  voice: branch staff writing to customers and to each other
  length: 1-3 sentences
case_note_7:
  genre: case_note
  voice: loan file and servicing notes in American English
  length: 8-40 words
dialogue_10:
  genre: dialogue
  voice: every row has a previous message, from customers and staff alike; natural replies
  length: replies of 2-30 words
request_5:
  genre: request
  voice: staff putting everyday work requests and questions to an assistant
  length: 1-2 sentences
notice_3:
  genre: notice
  voice: letters, product terms and website copy for applicants and tenants
  length: 1-3 sentences
