package caption

var stopWords = set(`a about above after again against all am an and any are as at be because been before being below
	between both but by can did do does doing down during each few for from further had has have having he her here hers
	herself him himself his how i if in into is it its itself just me more most my no nor not now of off on once only or
	other our out over own s same she should so some such t than that the their them then there these they this those
	through to too under until up very was we were what when where which while who whom why will with you your`)

// Titles come before a name and stay outside its mask.
var titles = set(`mr mrs ms miss mx dr prof professor sir dame lord lady madam rev reverend fr father pastor rabbi imam
	bishop archbishop cardinal pope king queen prince princess emperor empress sultan sheikh emir duke duchess baron
	baroness count countess crown grand patriarch president vice premier prime minister chancellor secretary senator sen
	governor gov rep representative congressman congresswoman mayor ambassador judge justice speaker chairman hon
	honorable gen general lt lieutenant col colonel maj major capt captain cmdr commander adm admiral rear brig sgt
	sergeant cpl corporal pvt pfc spc airman officer chief astronaut cosmonaut coach shri smt`)

// The stops of these, as of titles and initials, end no sentence.
var abbreviations = set("sens reps gens govs pres sec supt asst dept det insp cdr lcdr msgr drs messrs mme ret")

// These titles mark a wife, who shares the surname of someone else.
var wifeTitles = set("mrs lady madam mme")

var particles = set(`de del della degli di da das dos do du la las le van von vd der den ter ten bin binti ibn bint al
	el ul ben ap af zu zum zur y`)

var epithets = set("great elder younger bold fair good silent terrible conqueror confessor magnificent wise pious")

// After a name and a hyphen these make an adjective; any other short word is part of the name, as in "Ban Ki-moon".
var adjectiveEndings = set("led era style like type class born run made owned based backed built esque elect and")

var suffixes = set("jr sr ii iii iv vi vii viii ix xi xii xiii xiv xv xvi")

// After a monarch's name these are numbers, and anywhere else initials.
var regnalLetters = set("I V X")

var quotes = set(`" “ ” ' ‘ ’`)

// These nouns make a place or an institution of the name before them.
var namesakes = set(`airport stadium arena university college school academy institute library museum hospital
	foundation theatre theater center centre memorial boulevard avenue highway expressway parkway freeway plaza building
	auditorium award awards prize trophy medal cup terminal station gallery studios resort fortress castle palace
	cathedral playfield`)

// These do too, but they are also surnames, so they count only after the end of a name.
var surnameNamesakes = set("hall park street road square bridge house field church base")

var namesakeModifiers = set(`international intercontinental national regional state presidential space flight training
	medical research cultural civic convention sports air force high middle elementary federal childhood`)

var ships = set("uss usns hms hmas hmcs ss")

var months = set("january february march april may june july august september october november december")

// These peers go by their place: "the Duke of Wellington".
var peerages = set("duke duchess earl countess count marquess marquis marchioness viscount viscountess baron baroness")

var determiners = set("a an the his her their its my our your this that some")

var prepositions = set("of in at from for on near upon")

var conjunctions = set("and but as while when before after then")

var adverbs = set("later then also again now live")

// These are what captions say that people do, in the third person and as participles.
var captionVerbs = set(`accepts accepting addresses addressing answers applauds arrives arriving attends attending
	batting celebrates celebrating chats competes competing congratulates dances delivers delivering discusses
	discussing gestures gives giving greets greeting holds holding hugs inspects laughs leaves left listens looks makes
	making meets meeting performs performing pitching plays playing poses posing presents presenting reacts receives
	receiving said says scores shakes shaking signs signing sings singing sits sitting smiles smiling speaks speaking
	spoke stands standing takes taking talks talking testifies thanks thanked visits visiting walks walking watches
	painted training promoting waves waving wears wearing welcomes pictured photographed seen shown waved smiled arrived
	joined`)

var circumstances = set("at with as during while after before aboard onstage backstage alongside")

var placeOrDate = set("in on and by for circa c ca outside")

// A name after "statue of" or the like is nearly always a person's.
var likenesses = set(`statue statues statuette bust portrait monument memorial tomb grave caricature effigy sculpture
	signature daguerreotype likeness plaque`)

// After these it may as well be a place's.
var pictures = set(`photo photograph picture painting drawing engraving sketch image stamp coin
lithograph head`)

// A name after one of these is not a person's.
var kindsOfThing = set("band song album film movie novel musical opera company brand town village city ship horse")

// These come before a name and a hyphen, and are no part of it.
var prefixes = set("anti pro ex non post pre then neo")

// Captions open with these as they do with a surname: "Interview with…", "Crowd at…".
var captionNouns = set(`audience award band banner board breakfast bust cabinet cartoon cast celebration ceremony chat
	choir class coach committee concert conference conversation cover crew crowd debate delegation demonstration detail
	dinner director discussion display drawing engraving entrance evening morning building event exhibition family fan
	farewell festival film finish flag fountain friend funeral game goal grave group guest handshake headshot host image
	interior interview keynote launch lecture liberty fame logo lunch map match medal meeting meetup memorial monument
	mural night opening painting panel parade party performance photo photograph picture plaque podium portrait poster
	premiere presentation press programme protest rally reception rehearsal scene screenshot sculpture selfie seminar
	session sign signature singer sketch snapshot speaker speech staff stage stamp start statuette statue still student
	summit sunrise sunset talk team tomb tour training view visit wedding winner workshop`)

// These are common given names. They tell where one name ends and the next begins, and which word is the surname.
var commonGivenNames = set(`aaron adam ahmed alan albert alex alice alicia amanda amy ana andrea angela ann anna anne
	antonio arthur barbara ben benjamin brenda brian bruce carl carlos carol caroline chris christine christopher claire
	craig cynthia dennis diana diane donna dorothy douglas elena ellen emily emma eric eva fatima fiona fred gary george
	giovanni gordon grace graham greg hannah hans harold heather helen hillary howard hugh ian irene isabel ivan jane
	janet jason jean jeff jeffrey jeremy jessica joan jonathan jorge jose joshua joyce juan judith judy julia julie
	justin karen karl keith kelly kevin kimberly laura lauren leo linda lisa louis louise lucy luis luke marco maria
	marie marilyn mario mark martha martin mary matt matthew megan melissa michelle miguel mohammed monica muhammad
	nancy natalie nathan neil nicole nina olga oliver olivia omar oscar pamela patrick paul paula pedro peter philip
	pierre rachel ralph raymond rita roger rosa roy ruth ryan sally sam samuel sandra sara sarah scott sean sharon simon
	sofia sophie stephanie teresa theresa tim timothy tina victor vincent vladimir walter wendy zoe`)

func isGivenName(folded string) bool {
	return commonGivenNames[folded] || len(givenNameLines[folded]) > 0
}
