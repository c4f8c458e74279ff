package caption

var stopWords = set(`a about above after again against all am an and any are as at be because been before being below
	between both but by can did do does doing down during each few for from further had has have having he her here hers
	herself him himself his how i if in into is it its itself just me more most my no nor not now of off on once only or
	other our out over own s same she should so some such t than that the their them then there these they this those
	through to too under until up very was we were what when where which while who whom why will with you your`)

// Titles come before a name and stay outside its mask.
var titles = set(`mr mrs ms miss mx dr prof professor sir dame lord lady madam rev reverend fr father pastor rabbi imam
	bishop archbishop cardinal pope king queen prince princess emperor empress sultan sheikh emir duke duchess baron
	baroness count countess crown president vice premier prime minister chancellor secretary senator sen governor gov
	rep representative congressman congresswoman mayor ambassador judge justice speaker chairman hon honorable gen
	general lt lieutenant col colonel maj major capt captain cmdr commander adm admiral rear brig sgt sergeant cpl
	corporal pvt pfc spc airman officer chief astronaut cosmonaut coach shri smt`)

// The stops of these, as of titles and initials, end no sentence.
var abbreviations = set("sens reps gens govs pres sec supt asst dept det insp cdr lcdr msgr drs messrs mme ret")

// These titles mark a wife, who shares the surname of someone else.
var wifeTitles = set("mrs lady madam mme")

var particles = set("de del della di da das dos do du la le van von der den ter ten bin ibn bint al el ben ap af zu y")

var suffixes = set("jr sr ii iii iv vi vii viii ix xi xii xiii xiv xv xvi")

// After a monarch's name these are numbers, and anywhere else initials.
var regnalLetters = set("I V X")

var quotes = set(`" “ ” ' ‘ ’`)

// These nouns make a place or an institution of the name before them.
var namesakes = set(`airport stadium arena university college school academy institute library museum hospital
	foundation theatre theater center centre memorial boulevard avenue highway expressway parkway freeway plaza building
	auditorium award awards prize trophy medal cup terminal station gallery studios resort`)

// These do too, but they are also surnames, so they count only after the end of a name.
var surnameNamesakes = set("hall park street road square bridge house field church base")

var namesakeModifiers = set(`international intercontinental national regional state presidential space flight training
	medical research cultural civic convention sports air force high middle elementary federal childhood`)

var ships = set("uss usns hms hmas hmcs ss")

var months = set("january february march april may june july august september october november december")
