package caption

import "strings"

// Each line holds a given name and its other forms.
const givenNames = `william will willie bill billy liam
	robert rob bob bobby robbie bert
	richard rich dick rick ricky richie
	james jim jimmy jamie
	john jack johnny jon
	joseph joe joey
	michael mike mikey mick
	thomas tom tommy
	charles chuck charlie chas
	edward ed ted teddy eddie ned
	theodore theo ted teddy
	anthony tony
	andrew andy drew
	david dave
	stephen steven steve
	nicholas nick
	henry harry hank
	lawrence larry
	gerald jerry gerry
	bernard bernie
	daniel dan danny
	ronald ron ronnie
	donald don donnie
	kenneth ken kenny
	jacob jake
	francis frank
	eugene gene
	peter pete
	philip phillip phil
	samuel sam sammy
	benjamin ben benny
	timothy tim timmy
	frederick fred freddie
	abraham abe
	douglas doug
	walter walt wally
	zachary zach zack
	elizabeth eliza liz lizzie beth betty betsy
	margaret maggie meg peggy
	katherine catherine kathryn kate katie kathy cathy
	susan sue susie
	jennifer jen jenny
	patricia pat patty trish
	deborah deb debbie
	rebecca becky
	victoria vicky
	jacqueline jackie
	abigail abby
	cynthia cindy
	dorothy dot dottie
	judith judy
	alexander alex sasha sandy`

// givenNameLines gives the lines that each form is on.
var givenNameLines = func() map[string][][]string {
	lines := map[string][][]string{}
	for line := range strings.Lines(givenNames) {
		forms := strings.Fields(line)
		for _, form := range forms {
			lines[form] = append(lines[form], forms)
		}
	}
	return lines
}()
