package wait

// words is how a language writes waits. Each list has its phrases in lower case, with commas between them.
type words struct {
	// code is Gherkin's.
	code, name string

	after, within, at string
	// length holds, by the English word, the phrases of a length of time. Those under "several",
	// "months", "working hours" and "and a half" are known so that they are refused, as they are in English.
	length map[string]string

	// beforeHour and afterHour make a number a time of day, as in "ore 18" and "18 Uhr".
	beforeHour, afterHour string
	// dottedClock says that 18.30 is a time of day by itself.
	dottedClock    bool
	noon, midnight string
	// shifts change the time of day that they follow, and are refused.
	shifts string
	// spoken holds the words that start a time such as "half zes", which is not read.
	spoken string
	// days holds what would give a time of day its day, which is not read.
	days string
}

var tables = []words{
	{
		code: "nl", name: "Dutch",
		after: "na", within: "binnen", at: "om",
		length: map[string]string{
			"milliseconds": "milliseconde, milliseconden",
			"seconds":      "seconde, seconden, secondes, sec., s",
			"minutes":      "minuut, minuten, min.",
			"hours":        "uur, uren, u, h",
			"days":         "dag, dagen, dgn, etmaal, etmalen, kalenderdagen",
			"weeks":        "weken, wkn",
			"a":            "een, één",
			"and":          "en",
			"and a half":   "en een half",
			"several": "twee, drie, vier, vijf, zes, zeven, acht, negen, tien, elf, twaalf, veertien, vijftien, twintig, dertig, veertig, " +
				"vijftig, zestig, negentig, een half, een halve, anderhalf, anderhalve, een paar, enkele",
			"months":        "maand, maanden, jaar, jaren, kwartaal, kwartalen, kwartier, nacht, nachten",
			"working days":  "werkdag, werkdagen, bankwerkdag, bankwerkdagen, bankdag, bankdagen",
			"working hours": "werkuur, werkuren",
		},
		afterHour: "uur, u, h", dottedClock: true, midnight: "middernacht",
		shifts: "'s ochtends, 's morgens, 's middags, 's avonds, 's nachts", spoken: "half, kwart",
		days: "vandaag, morgen, overmorgen, volgende dag, maandag, dinsdag, woensdag, donderdag, vrijdag, zaterdag, zondag",
	},
	{
		code: "de", name: "German",
		after: "nach", within: "innerhalb, innerhalb von, binnen", at: "um",
		length: map[string]string{
			"milliseconds": "millisekunde, millisekunden",
			"seconds":      "sekunde, sekunden, sek, sek., s",
			"minutes":      "minuten, min.",
			"hours":        "stunde, stunden, std, std., h",
			"days":         "tag, tage, tagen, tages, kalendertagen",
			"weeks":        "woche, wochen",
			"a":            "ein, eine, einem, einer, eines",
			"and":          "und",
			"and a half":   "und einer halben, und einem halben",
			"several": "zwei, drei, vier, fünf, sechs, sieben, acht, neun, zehn, elf, zwölf, vierzehn, fünfzehn, zwanzig, dreißig, vierzig, " +
				"fünfzig, sechzig, neunzig, einer halben, einem halben, anderthalb, eineinhalb, ein paar, einigen, wenigen, mehreren",
			"months": "monat, monate, monaten, monats, jahr, jahre, jahren, jahres, quartal, viertelstunde, nacht, nächten",
			"working days": "werktag, werktage, werktagen, werktags, werktages, arbeitstag, arbeitstage, arbeitstagen, arbeitstags, arbeitstages, " +
				"bankarbeitstag, bankarbeitstage, bankarbeitstagen, bankarbeitstags, bankarbeitstages, " +
				"geschäftstag, geschäftstage, geschäftstagen, geschäftstags, geschäftstages, bankgeschäftstag, bankgeschäftstage, bankgeschäftstagen",
			"working hours": "arbeitsstunde, arbeitsstunden",
		},
		afterHour: "uhr, h", dottedClock: true, noon: "mittag", midnight: "mitternacht",
		shifts: "morgens, vormittags, mittags, nachmittags, abends, nachts, mez, mesz", spoken: "halb, viertel, dreiviertel",
		days: "heute, morgen, übermorgen, nächsten tag, folgetag, montag, dienstag, mittwoch, donnerstag, freitag, samstag, sonntag",
	},
	{
		code: "fr", name: "French",
		after: "après, apres, au bout de, au bout d'", within: "sous, d'ici, dans les, en moins de, en moins d', dans un délai de, dans un délai d'", at: "à, a",
		length: map[string]string{
			"milliseconds": "milliseconde, millisecondes",
			"seconds":      "seconde, secondes, sec., s",
			"minutes":      "min., mn",
			"hours":        "heure, heures, h",
			"days":         "jour, jours, journée, journées, j",
			"weeks":        "semaine, semaines",
			"a":            "un, une",
			"and":          "et",
			"and a half":   "et demi, et demie, et quart",
			"several": "deux, trois, quatre, cinq, sept, huit, neuf, dix, onze, douze, quinze, vingt, trente, quarante, cinquante, " +
				"soixante, quelques, plusieurs",
			"months":   "mois, ans, année, années, trimestre, trimestres, nuit, nuits, demi-heure, demi-journée, quart d'heure",
			"1 months": "1 an, un an",
			"working days": "jour ouvré, jours ouvrés, jour ouvre, jours ouvres, jour ouvrable, jours ouvrables, journée ouvrée, journées ouvrées, " +
				"jour bancaire, jours bancaires, jour de travail, jours de travail",
			"working hours": "heure ouvrée, heures ouvrées, heure ouvrable, heures ouvrables",
		},
		afterHour: "heure, heures, h", noon: "midi", midnight: "minuit",
		shifts: "du matin, de l'après-midi, du soir, et demi, et demie, et quart, moins",
		days:   "aujourd'hui, demain, après-demain, lendemain, lundi, mardi, mercredi, jeudi, vendredi, samedi, dimanche",
	},
	{
		code: "es", name: "Spanish",
		after:  "después de, despues de, tras, al cabo de, luego de, pasado, pasada, pasados, pasadas",
		within: "dentro de, en menos de, en un plazo de, en un máximo de", at: "a las, a la, a, al",
		length: map[string]string{
			"milliseconds": "milisegundo, milisegundos",
			"seconds":      "segundo, segundos, seg, seg., s",
			"minutes":      "minuto, minutos, min.",
			"hours":        "hora, horas, h",
			"days":         "día, días, dia, dias",
			"weeks":        "semana, semanas",
			"a":            "un, una",
			"and":          "y",
			"and a half":   "y media, y medio, y cuarto",
			"several": "dos, tres, cuatro, cinco, seis, siete, ocho, nueve, diez, once, doce, quince, veinte, treinta, cuarenta, " +
				"cincuenta, sesenta, noventa, media, medio, unos, unas, varios, varias",
			"months": "mes, meses, año, años, trimestre, trimestres, noche, noches, cuarto de hora",
			"working days": "día hábil, días hábiles, dia habil, dias habiles, día laborable, días laborables, dia laborable, dias laborables, " +
				"día laboral, días laborales, dia laboral, dias laborales, día bancario, días bancarios",
			"working hours": "hora hábil, horas hábiles, horas laborables",
		},
		afterHour: "hora, horas, hrs, hs, h", dottedClock: true, noon: "mediodía", midnight: "medianoche",
		shifts: "de la mañana, de la tarde, de la noche, de la madrugada, y media, y cuarto, menos",
		days:   "hoy, mañana, pasado mañana, día siguiente, lunes, martes, miércoles, jueves, viernes, sábado",
	},
	{
		code: "it", name: "Italian",
		after: "dopo, trascorsi, trascorse", within: "entro, in meno di", at: "alle, all', a",
		length: map[string]string{
			"milliseconds": "millisecondo, millisecondi",
			"seconds":      "secondo, secondi, sec., s",
			"minutes":      "minuto, minuti, min.",
			"hours":        "ora, ore, h",
			"days":         "giorno, giorni, gg",
			"weeks":        "settimana, settimane",
			"a":            "un, una, un'",
			"and":          "e",
			"and a half":   "e mezza, e mezzo, e un quarto",
			"several": "due, tre, quattro, cinque, sei, sette, otto, nove, dieci, undici, dodici, quindici, venti, trenta, quaranta, " +
				"cinquanta, sessanta, novanta, mezz', mezza, mezzo, qualche, alcuni, alcune, pochi, poche",
			"months": "mese, mesi, anno, anni, trimestre, trimestri, notte, notti, quarto d'ora",
			"working days": "giorno lavorativo, giorni lavorativi, gg lavorativi, giornata lavorativa, giornate lavorative, " +
				"giornata operativa, giornate operative, giorno feriale, giorni feriali",
			"working hours": "ora lavorativa, ore lavorative",
		},
		beforeHour: "ore", afterHour: "h", dottedClock: true, noon: "mezzogiorno", midnight: "mezzanotte",
		shifts: "di mattina, del mattino, del pomeriggio, di sera, di notte, e mezza, e mezzo, e un quarto, meno",
		days:   "oggi, domani, dopodomani, giorno dopo, lunedì, martedì, mercoledì, giovedì, venerdì, sabato, domenica",
	},
	{
		code: "pt", name: "Portuguese",
		after: "após, apos, depois de, ao fim de, passado, passada, passados, passadas", within: "dentro de, em até, em menos de, no prazo de", at: "às, as, à, ao",
		length: map[string]string{
			"milliseconds": "milissegundo, milissegundos",
			"seconds":      "segundo, segundos, seg, seg., s",
			"minutes":      "minuto, minutos, min.",
			"hours":        "hora, horas, h",
			"days":         "dia, dias",
			"weeks":        "semana, semanas",
			"a":            "um, uma",
			"and":          "e",
			"and a half":   "e meia, e meio",
			"several": "dois, duas, três, quatro, cinco, seis, sete, oito, nove, dez, onze, doze, quinze, vinte, trinta, quarenta, " +
				"cinquenta, sessenta, noventa, meia, meio, alguns, algumas, vários, várias",
			"months":        "mês, meses, ano, anos, trimestre, trimestres, noite, noites",
			"working days":  "dia útil, dias úteis, dia util, dias uteis",
			"working hours": "hora útil, horas úteis",
		},
		afterHour: "hora, horas, hs, h", noon: "meio-dia", midnight: "meia-noite",
		shifts: "da manhã, da tarde, da noite, da madrugada, e meia",
		days:   "hoje, amanhã, dia seguinte, segunda-feira, terça-feira, quarta-feira, quinta-feira, sexta-feira, sábado",
	},
}
