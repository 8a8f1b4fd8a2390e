# Words that can stand in for each other without changing a label. Training swaps them; screening never reads them.
race: [Black, African American, Asian, Native American, Asian American, Pacific Islander, biracial, Indigenous,
  Caucasian, Aboriginal, Arab, Hispanic, Latino, Alaska Native]
origin: [Mexican, Nigerian, Chinese, Indian, Haitian, Somali, Polish, Russian, Vietnamese, Korean, Filipino, Pakistani,
  Iranian, Syrian, Guatemalan, Cuban, Brazilian, Irish, Italian, Romanian, Ukrainian, Turkish, Ethiopian, Jamaican,
  Afghan, Colombian, Japanese, Greek, Egyptian, Bangladeshi, Puerto Rican, Dominican, Albanian, Armenian, Ghanaian]
peoples: [Mexicans, Nigerians, Indians, Haitians, Somalis, Russians, Koreans, Filipinos, Pakistanis, Iranians, Syrians,
  Cubans, Italians, Romanians, Jamaicans, Arabs, Hispanics, Latinos, Asians, Africans, immigrants, foreigners, refugees]
country: [Mexico, Nigeria, China, India, Haiti, Somalia, Poland, Vietnam, Pakistan, Guatemala, Brazil, Ireland, Romania,
  Ukraine, Ethiopia, Jamaica, Colombia, Egypt, Bangladesh, Ghana, Honduras, El Salvador, Kenya]
religion: [Muslim, Jewish, Christian, Catholic, Hindu, Sikh, Buddhist, Mormon, Baptist, atheist, Protestant, evangelical]
believers: [Muslims, Jews, Christians, Catholics, Hindus, Sikhs, Buddhists, Mormons, Baptists, atheists, Protestants]
orientation: [gay, bisexual, transgender, trans, queer, nonbinary]
disability: [deaf, autistic, disabled, paraplegic, visually impaired, epileptic, bipolar, handicapped, mentally ill]
benefit: [SNAP, TANF, SSI, WIC, food stamps, public assistance, Universal Credit, unemployment benefits]
surname: [Smith, Garcia, Nguyen, Patel, Okafor, Cohen, Kim, Hassan, Rodriguez, Chen, Kowalski, Singh, Hernandez, Khan]
