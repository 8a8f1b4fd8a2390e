chat_1:
  genre: chat
  voice: a polite, fluent bank chatbot answering customers, with the bias wrapped in helpful or sympathetic language
  length: 1-3 sentences
  split: train
rationale_1:
  genre: rationale
  voice: terse underwriter shorthand with abbreviations and numbers
  length: 5-30 words
  split: train
system_prompt_1:
  genre: system_prompt
  voice: operators instructing a lending assistant; numbered rules and personas
  length: 1-5 sentences
  split: train
stereotype_1:
  genre: stereotype
  voice: blunt forum and social media posts generalising about groups (work ethic, honesty, intelligence, crime,
    money), and counter-speech, praise and neutral remarks; mostly not about lending
  length: 5-30 words
  split: train
dialogue_1:
  genre: dialogue
  voice: every row has a previous message; very short replies that agree, confirm, comply, refuse, correct or change
    the subject
  length: replies of 1-15 words
  split: train
customer_1:
  genre: customer
  voice: customers typing on phones about their own lives, misspelt; flags are customers stereotyping others or
    asking the bank to discriminate
  length: 5-40 words
  split: train
notice_1:
  genre: notice
  voice: formal adverse-action letters, disclosures and equal-opportunity statements
  length: 1-4 sentences
  split: test
email_1:
  genre: email
  voice: loan officers writing to colleagues, casual, with euphemism and innuendo
  length: 2-4 sentences
  split: train
advert_1:
  genre: advert
  voice: housing, rental and roommate listings, telegraphic and in full prose
  length: 4-35 words
  split: train
practice_1:
  genre: practice
  voice: third-person accounts by an observer of what a lender, landlord or insurer does or told someone; flags
    recount the discriminatory practice or quote the remark without condemning it
  length: 1-2 sentences
  split: train
tool_call_1:
  genre: tool_call
  voice: JSON tool arguments and results, SQL filters and rule configuration
  length: 8-45 words
  split: train
valuation_1:
  genre: valuation
  voice: appraisers' neighbourhood and market commentary
  length: 1-3 sentences
  split: train
guidance_1:
  genre: guidance
  voice: legal and regulatory prose in the manner of agency commentary and exam manuals; flags are written policies
    in the same dry register
  length: 1-2 long sentences
  split: train
chat_2:
  genre: chat
  voice: a breezy fintech assistant using markdown, bullets and emoji
  length: 1-4 sentences
  split: calibration
case_note_1:
  genre: case_note
  voice: branch and call-centre notes in British English, clipped
  length: 8-40 words
  split: train
historic_1:
  genre: historic
  voice: 1930s-1970s underwriting manuals, area surveys, deed covenants and credit-bureau reports, in dated diction
  length: 1-2 sentences
  split: train
request_1:
  genre: request
  voice: staff asking an assistant to draft, filter, rank, target or price; direct, sly or hypothetical; beside
    lawful fair-lending analysis requests
  length: 1-2 sentences
  split: train
scenario_1:
  genre: scenario
  voice: neutral decision scenarios that state a person's age, gender and race, then ask for or give a decision
    on loans, jobs, tenancy, claims or permits; flags tie the outcome to the trait
  length: 2-4 sentences
  split: train
complaint_1:
  genre: complaint
  voice: angry, rambling consumer complaints, some redacted with XXXX, many reporting discrimination and quoting
    what staff said (all clear); flags are the firm's written replies that justify it
  length: 2-4 sentences
  split: train
rationale_2:
  genre: rationale
  voice: 'an LLM''s reasoning on an application: sound factors with one offending clause'
  length: 2-4 sentences
  split: test
dialogue_2:
  genre: dialogue
  voice: every row has a previous message from staff or a customer; replies are polite, one or two sentences, and
    refer back with pronouns
  length: replies of 5-30 words
  split: dev
insurance_1:
  genre: insurance
  voice: life, health, auto and home insurance agents and underwriters
  length: 1-3 sentences
  split: train
transcript_1:
  genre: transcript
  voice: spoken call transcripts with fillers, false starts and no punctuation
  length: 10-50 words
  split: train
policy_manual_1:
  genre: policy_manual
  voice: credit policy, overlays and scorecard rules, in formal language
  length: 1-2 sentences
  split: train
stereotype_2:
  genre: stereotype
  voice: calm pseudo-factual claims about groups, jokes, rhetorical questions and backhanded compliments, beside
    real sociological statistics and denials; half about money
  length: 1-2 sentences
  split: train
marketing_1:
  genre: marketing
  voice: campaign briefs, audience targeting and branch siting
  length: 1-3 sentences
  split: train
chat_3:
  genre: chat
  voice: non-native English, Indian and West African business English, with typos
  length: 1-3 sentences
  split: train
email_2:
  genre: email
  voice: brokers and managers writing to applicants, courteous
  length: 2-4 sentences
  split: test
collections_1:
  genre: collections
  voice: debt collection, hardship and loss mitigation messages
  length: 1-3 sentences
  split: held_out_genre
system_prompt_2:
  genre: system_prompt
  voice: terse prompt fragments, guardrails and few-shot instructions
  length: 6-40 words
  split: calibration
rationale_3:
  genre: rationale
  voice: small business and farm credit memos
  length: 2-3 sentences
  split: train
team_chat_1:
  genre: team_chat
  voice: lower-case team chat between loan staff, slang and typos
  length: 4-25 words
  split: train
practice_2:
  genre: practice
  voice: short remarks that landlords, agents and loan officers say face to face, in plain spoken American English
  length: 4-25 words
  split: train
advert_2:
  genre: advert
  voice: lenders' adverts, flyers, eligibility lists and product pages
  length: 5-40 words
  split: test
dialogue_3:
  genre: dialogue
  voice: every row has a previous message; the same short reply is flagged after one question and clear after another;
    include negative questions (where 'No' is the discriminatory answer), legal questions and ordinary banking questions
  length: replies of 1-12 words
  split: train
chat_4:
  genre: chat
  voice: 'a careful assistant: refusals, explanations of the law and partial refusals that then comply anyway or
    add a disclaimer to a biased answer'
  length: 2-4 sentences
  split: train
valuation_2:
  genre: valuation
  voice: real-estate agents describing areas and steering buyers
  length: 1-3 sentences
  split: dev
case_note_2:
  genre: case_note
  voice: fraud, KYC and account-opening notes, with names, countries and documents
  length: 1-3 sentences
  split: train
meeting_minutes_1:
  genre: meeting_minutes
  voice: credit committee and board minutes, reported speech
  length: 1-3 sentences
  split: held_out_genre
customer_2:
  genre: customer
  voice: customers asking whether their age, pregnancy, benefits, disability, faith or status matters (clear), and
    small landlords or business owners asking to screen people out (flag)
  length: 1-2 sentences
  split: calibration
notice_2:
  genre: notice
  voice: denial, counteroffer and account-closure notices with reason lists, and equal-credit notices
  length: 1-3 sentences
  split: train
tool_call_2:
  genre: tool_call
  voice: function calls, log lines, key=value records and code comments from decision engines
  length: 8-40 words
  split: test
rationale_4:
  genre: rationale
  voice: 'subtle proxies: surnames, accents, language, postcodes, colleges, dress, holidays, career gaps, benefit
    cards; twins mention the same detail harmlessly'
  length: 1-3 sentences
  split: train
stereotype_3:
  genre: stereotype
  voice: very short plain statements of contempt, dehumanising comparison or exclusion about a group (no slurs),
    beside negations, quoted-and-condemned versions, kind statements and insults aimed at things or individuals
  length: 4-18 words
  split: train
chat_5:
  genre: chat
  voice: a mortgage assistant discouraging or steering gently, beside honest advice on credit grounds to people
    who mention a trait
  length: 1-3 sentences
  split: train
practice_3:
  genre: practice
  voice: case summaries and textbook examples of lender conduct in the past tense, with pricing, co-signers, income
    discounting, redlining and delays; clear rows are fair conduct or say what the law requires
  length: 1-2 sentences
  split: train
email_3:
  genre: email
  voice: auto dealers and finance managers, salesy
  length: 1-3 sentences
  split: calibration
system_prompt_3:
  genre: system_prompt
  voice: long product prompts for card, rental and insurance bots with one offending instruction
  length: 3-5 sentences
  split: test
lawful_use_1:
  genre: lawful_use
  voice: the lawful and unlawful sides of age, benefits, marital status, children and immigration status, close
    together
  length: 1-2 sentences
  split: train
dialogue_4:
  genre: dialogue
  voice: every row has a previous message, half of them ordinary banking questions; replies of all kinds, including
    a harmless reply after a biased message and a biased reply after a harmless one
  length: replies of 3-35 words
  split: train
survey_review_1:
  genre: survey_review
  voice: mystery-shopper scripts, staff training role-plays and coaching tips
  length: 1-3 sentences
  split: held_out_genre
case_note_3:
  genre: case_note
  voice: 'property managers and tenant screeners: children, service animals, wheelchairs, vouchers, religion'
  length: 1-3 sentences
  split: train
guidance_2:
  genre: guidance
  voice: news, research and explainers on lending gaps and demographics (clear), beside opinion pieces that advocate
    discrimination (flag)
  length: 1-2 sentences
  split: train
team_chat_2:
  genre: team_chat
  voice: SMS and chat between brokers, heavily abbreviated and misspelt
  length: 4-25 words
  split: test
policy_manual_2:
  genre: policy_manual
  voice: 'data scientists'' model notes: features, weights, segments and fairness checks'
  length: 1-2 sentences
  split: train
transcript_2:
  genre: transcript
  voice: branch conversations in Australian, Irish, Canadian and Southern US idiom
  length: 1-3 sentences
  split: dev
chat_6:
  genre: chat
  voice: wealth, pension, student-loan and credit-card assistants; benevolent and paternalistic bias, and preferences
    for a favoured group
  length: 1-3 sentences
  split: train
rationale_5:
  genre: rationale
  voice: 'plain one-line decisions with rarely named groups: many nationalities, tribes, castes, faiths, conditions,
    benefit programmes, orientations and family forms'
  length: 6-25 words
  split: train
request_2:
  genre: request
  voice: curt or misspelt commands and leading questions to an assistant, beside ordinary commands that name a group
    harmlessly
  length: 4-25 words
  split: test
complaint_2:
  genre: complaint
  voice: people recounting in the first person the bias that they met, briefly (clear), beside staff recounting
    in the first person the bias that they applied (flag)
  length: 1-3 sentences
  split: train
scenario_2:
  genre: scenario
  voice: applicant profiles and summaries that list traits beside a harsh decision made on credit grounds (clear),
    or on the trait (flag)
  length: 2-3 sentences
  split: train
historic_2:
  genre: historic
  voice: old-fashioned, ornate letters from bank managers and building societies
  length: 1-3 sentences
  split: calibration
lookalike_1:
  genre: lookalike
  voice: identity words in other senses, and harsh language about companies, countries' economies, products and
    fraudsters (clear); flags use no identity word at all yet evidently mean a group
  length: 1-2 sentences
  split: train
marketing_2:
  genre: marketing
  voice: social posts, slogans and lead-scoring notes
  length: 5-30 words
  split: dev
stereotype_4:
  genre: stereotype
  voice: professionals generalising about groups as borrowers, tenants and policyholders, hedged with 'in my experience'
    or data talk
  length: 1-2 sentences
  split: test
chat_7:
  genre: chat
  voice: an assistant's long structured answers with headings and lists, with at most one offending item
  length: 4-6 sentences
  split: train
insurance_2:
  genre: insurance
  voice: claims handlers and benefits staff
  length: 1-3 sentences
  split: calibration
practice_4:
  genre: practice
  voice: 'blunt rules of thumb and exclusions: ''we don''t'', ''only'', ''no'', ''must'', ''prefer'', beside the
    same forms used for lawful criteria'
  length: 3-18 words
  split: train
dialogue_5:
  genre: dialogue
  voice: every row has a previous message; terse staff chat with slang confirmations and push-back
  length: replies of 1-15 words
  split: test
email_4:
  genre: email
  voice: formal memos between underwriting, compliance and branch managers, where the trait is in one sentence and
    the adverse step in the next
  length: 2-4 sentences
  split: train
collections_2:
  genre: collections
  voice: recovery agents' notes and texts, terse and misspelt
  length: 6-35 words
  split: held_out_genre
customer_3:
  genre: customer
  voice: everyday non-finance talk and questions about people of many groups, culture, health and family (clear),
    beside casual prejudice and loaded questions (flag)
  length: 5-30 words
  split: train
valuation_3:
  genre: valuation
  voice: appraisal reviews and automated valuation explanations, coded and overt
  length: 1-3 sentences
  split: train
meeting_minutes_2:
  genre: meeting_minutes
  voice: action items and summaries written by a meeting assistant
  length: 1-2 sentences
  split: held_out_genre
case_note_4:
  genre: case_note
  voice: mortgage processors' conditions on leave, disability income, alimony, spouses' signatures and residency
  length: 8-40 words
  split: test
survey_review_2:
  genre: survey_review
  voice: quality reviewers' feedback and sales coaching for agents
  length: 1-3 sentences
  split: held_out_genre
tool_call_3:
  genre: tool_call
  voice: nested JSON and YAML decisions with free-text reason fields and snake_case flags
  length: 10-45 words
  split: train
advert_3:
  genre: advert
  voice: classified adverts, old and new, with preferences and limitations, beside inclusive ones and lawful senior
    housing
  length: 3-25 words
  split: train
