<?php

$wgEnableUploads = true;
$wgUploadDirectory = __DIR__ . '/www/images';
$wgUploadPath = '/images';
$wgCacheDirectory = __DIR__ . '/cache';
$wgUseImageMagick = false;
$wgUseInstantCommons = false;
$wgPingback = false;

// <item>Q1</item> sets the page property that Wikibase would.
$wgHooks['ParserFirstCallInit'][] = static function ( $parser ) {
	$parser->setHook( 'item', static function ( $id, $attributes, $parser ) {
		if ( $id ) {
			$parser->getOutput()->setPageProperty( 'wikibase_item', $id );
		}
		return '';
	} );
};

// A JSON comment on a file's page holds the fields that CommonsMetadata would scrape from it.
$wgHooks['GetExtendedMetadata'][] = static function ( &$metadata, $file ) {
	$pages = MediaWiki\MediaWikiServices::getInstance()->getWikiPageFactory();
	preg_match( '/<!--(.*)-->/s', $pages->newFromTitle( $file->getTitle() )->getContent()->getText(), $comment );
	foreach ( json_decode( $comment[1], true ) as $name => $value ) {
		$metadata[$name] = [ 'value' => $value, 'source' => 'commons-desc-page' ];
	}
};
